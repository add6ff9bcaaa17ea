// Command app is the program that the end-to-end tests run in pods.
package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

var (
	version = "unset"
	tagged  bool
)

func main() {
	log.SetFlags(0)
	args := os.Args[2:]
	switch os.Args[1] {
	case "serve":
		go answerDatagrams()
		log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintln(w, "hello from", must(os.Hostname()), "version", version)
		})))
	case "mirror":
		// With a delay, it plays a server that is slow to listen and has no readiness probe.
		time.Sleep(must(time.ParseDuration(args[0])))
		log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(mirror)))
	case "fetch":
		fetch(args[0])
	case "socket":
		socket(args[0])
	case "get":
		get(args[0])
	case "inspect":
		inspect(args)
	case "container":
		container(args[0], args[1:])
	case "whoami":
		whoami()
	case "cat":
		fmt.Print(string(must(os.ReadFile(args[0]))))
	case "write":
		check(os.WriteFile(args[0], []byte(args[1]), 0o644))
	case "fail":
		check(os.WriteFile("/dev/termination-log", []byte(args[0]), 0o644))
		os.Exit(3)
	case "files":
		files(args[0], args[1:])
	case "echo":
		must(io.Copy(os.Stdout, os.Stdin))
	case "wait":
		wait()
	case "eat":
		for heap := [][]byte{}; len(heap) < 512; {
			heap = append(heap, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "hog":
		hog()
	case "once":
		must(io.Copy(os.Stdout, must((&http.Client{Timeout: 10 * time.Second}).Get(args[0])).Body))
	case "post":
		must(io.Copy(os.Stdout, must(http.Post(args[0], "", bytes.NewReader(make([]byte, 8<<20)))).Body))
	case "ask":
		ask(args[0])
	case "lookup":
		lookUp(args[0], args[1])
	case "crash":
		log.Println("the database is on fire")
		os.Exit(7)
	case "control":
		control()
	case "tally":
		tally(args[0])
	case "wobble":
		wobble()
	case "spin":
		spin()
	case "call":
		fmt.Println(callAPI(args[0], args[1], args[2]).Status)
	case "allow":
		allow()
	case "rotate":
		rotate()
	case "operate":
		operate()
	case "webhook":
		// It plays a server that is slow to listen and has no readiness probe.
		time.Sleep(must(time.ParseDuration(args[0])))
		log.Println("about to listen")
		log.Fatal(http.ListenAndServeTLS(":"+cmp.Or(os.Getenv("WEBHOOK_PORT"), "9443"), "/tls/tls.crt", "/tls/tls.key", http.HandlerFunc(label)))
	}
}

// wait ends on a signal, and says which.
func wait() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGUSR1)
	fmt.Println("waiting")
	fmt.Println("got", <-signals)
}

func inspect(paths []string) {
	fmt.Printf("version=%s tagged=%t program=%s\n", version, tagged, must(os.Executable()))
	fmt.Printf("uid=%d pid=%d processes=%d\n", os.Getuid(), os.Getpid(), len(must(filepath.Glob("/proc/[0-9]*"))))
	if name, err := user.LookupId(fmt.Sprint(os.Getuid())); err == nil {
		fmt.Printf("user=%s\n", name.Username)
	}
	fmt.Printf("tmp=%v\n", os.WriteFile("/tmp/written", nil, 0o600))
	roots, _ := os.ReadFile("/etc/ssl/certs/ca-certificates.crt")
	fmt.Printf("roots=%t\n", x509.NewCertPool().AppendCertsFromPEM(roots))
	fmt.Printf("addresses=%v\n", must(net.InterfaceAddrs()))
	for _, path := range paths {
		_, err := os.Stat(path)
		fmt.Printf("sees %s=%t\n", path, err == nil)
	}
}

func whoami() {
	must(io.Copy(os.Stdout, callAPI(http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}").Body))
}

// callAPI asks the API server, through its Service and with the pod's token.
func callAPI(method, path, body string) *http.Response {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(account + "ca.crt")))
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	request := must(http.NewRequest(method, "https://"+server+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+string(must(os.ReadFile(account+"token"))))
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	return must(client.Do(request))
}

// label admits an object and marks it.
func label(w http.ResponseWriter, r *http.Request) {
	var review struct{ Request struct{ UID string } }
	_ = json.NewDecoder(r.Body).Decode(&review)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"response": map[string]any{
			"uid": review.Request.UID, "allowed": true, "patchType": "JSONPatch",
			"patch": []byte(`[{"op": "add", "path": "/metadata/annotations", "value": {"seen": "yes"}}]`),
		},
	})
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
