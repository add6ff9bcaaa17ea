// Command load misbehaves in a pod, without end. It needs only the standard library, so that it builds at once.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

var (
	do       = flag.String("do", "patch", "patch, replace, leak or log")
	resource = flag.String("resource", "configmaps", "configmaps or events")
	size     = flag.Int("size", 50_000, "the bytes of each object")
	clients  = flag.Int("clients", 1, "how many write at once")
	watchers = flag.Bool("watchers", false, "also keep a watch that is read slowly, and one that is never read")
	serial   atomic.Int64
)

func main() {
	flag.Parse()
	if *do == "log" {
		line := []byte(strings.Repeat("x", 200) + "\n")
		for {
			_, _ = os.Stdout.Write(line)
		}
	}
	if *watchers {
		go connect().watch(10 * time.Millisecond)
		go connect().watch(time.Hour)
	}
	for i := range *clients {
		go connect().write(fmt.Sprint("object-", i))
	}
	select {}
}

type client struct {
	http  *http.Client
	token string
}

func connect() client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(account + "ca.crt")))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true}
	return client{&http.Client{Transport: transport}, string(must(os.ReadFile(account + "token")))}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (c client) request(method, path, body string) *http.Response {
	url := "https://" + os.Getenv("KUBERNETES_SERVICE_HOST") + "/api/v1/namespaces/target/" + *resource + path
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	return must(c.http.Do(request))
}

func (c client) send(method, path, body string) {
	response := c.request(method, path, body)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		log.Printf("%s", must(io.ReadAll(response.Body)))
		time.Sleep(time.Second)
	}
	_, _ = io.Copy(io.Discard, response.Body)
}

func object(name string) string {
	value := fmt.Sprint(serial.Add(1), strings.Repeat("x", *size))
	if *resource == "events" {
		return fmt.Sprintf(`{"metadata": {"name": %q}, "involvedObject": {"namespace": "target"}, "message": "%s"}`, name, value)
	}
	return fmt.Sprintf(`{"metadata": {"name": %q}, "data": {"value": "%s"}}`, name, value)
}

func (c client) write(name string) {
	c.send(http.MethodPost, "", object(name))
	for {
		switch *do {
		case "patch":
			c.send(http.MethodPatch, "/"+name, object(name))
		case "replace":
			c.send(http.MethodDelete, "/"+name, "")
			c.send(http.MethodPost, "", object(name))
		case "leak":
			c.send(http.MethodPost, "", object(fmt.Sprint("leaked-", serial.Add(1))))
		}
	}
}

func (c client) watch(pause time.Duration) {
	buffer := make([]byte, 4096)
	for {
		response := c.request(http.MethodGet, "?watch=true", "")
		for {
			if _, err := response.Body.Read(buffer); err != nil {
				break
			}
			time.Sleep(pause)
		}
		_ = response.Body.Close()
	}
}
