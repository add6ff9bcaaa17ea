package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
)

// mirror describes a request, or upgrades it and sends back what comes.
func mirror(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "websocket" {
		size := must(io.Copy(io.Discard, r.Body))
		fmt.Fprintf(w, "pod=%s host=%s uri=%s proto=%s credential=%s size=%d\n", must(os.Hostname()), r.Host, r.RequestURI, r.Header.Get("X-Forwarded-Proto"), r.Header.Get("Proxy-Authorization"), size)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	check(err)
	defer conn.Close()
	fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	_, _ = io.Copy(conn, buffered)
}

// fetch asks once, by the proxy and the CA that its variables name.
func fetch(url string) {
	response := must(http.Get(url))
	fmt.Print(response.StatusCode, " ")
	must(io.Copy(os.Stdout, response.Body))
}

func socket(url string) {
	request := must(http.NewRequest(http.MethodGet, url, nil))
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	conn := must(http.DefaultClient.Do(request)).Body.(io.ReadWriter)
	answers := bufio.NewReader(conn)
	for _, word := range []string{"ping", "pong"} {
		fmt.Fprintln(conn, word)
		fmt.Print(must(answers.ReadString('\n')))
	}
}
