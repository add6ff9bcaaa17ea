package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

// These try again until the Service's rules and records are in place.
const pause = 50 * time.Millisecond

func get(url string) {
	client := http.Client{Timeout: time.Second}
	for range time.Tick(pause) {
		if response, err := client.Get(url); err == nil {
			must(io.Copy(os.Stdout, response.Body))
			return
		}
	}
}

func ask(address string) {
	answer := make([]byte, 100)
	for range time.Tick(pause) {
		if conn, err := net.Dial("udp", address); err == nil {
			_, _ = conn.Write([]byte("?"))
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			if size, err := conn.Read(answer); err == nil {
				fmt.Printf("%s\n", answer[:size])
				return
			}
		}
	}
}

func lookUp(kind, name string) {
	for range time.Tick(pause) {
		if _, records, err := net.LookupSRV("", "", name); kind == "SRV" && err == nil {
			fmt.Println(records[0].Target, records[0].Port)
			return
		}
		if addresses, err := net.LookupHost(name); kind == "A" && err == nil {
			fmt.Println(addresses)
			return
		}
	}
}

func answerDatagrams() {
	conn := must(net.ListenPacket("udp", ":8080"))
	for {
		if _, client, err := conn.ReadFrom(make([]byte, 1)); err == nil {
			_, _ = conn.WriteTo([]byte("datagram from "+must(os.Hostname())), client)
		}
	}
}
