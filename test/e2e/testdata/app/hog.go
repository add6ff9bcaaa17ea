package main

import (
	"bytes"
	"crypto/sha256"
	"net"
	"time"
)

// hog holds 64 MiB, then opens its port, and keeps using a few percent of a core.
func hog() {
	held := bytes.Repeat([]byte{1}, 64<<20)
	listener := must(net.Listen("tcp", ":8080"))
	defer listener.Close()
	for range time.Tick(50 * time.Millisecond) {
		held[0] = sha256.Sum256(held[:2<<20])[0]
	}
}
