// Command covered ends in each way that a pod can, and handles no signal.
package main

import (
	"net/http"
	"os"

	"example.com/covered/work"
)

func main() {
	if os.Args[1] == "job" {
		work.InJob()
		return
	}
	http.HandleFunc("/term", func(http.ResponseWriter, *http.Request) { work.BeforeTermination() })
	http.HandleFunc("/last", func(http.ResponseWriter, *http.Request) { work.AtTheEnd() })
	http.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { work.BeforeRestart(); go os.Exit(3) })
	panic(http.ListenAndServe(":8080", nil))
}
