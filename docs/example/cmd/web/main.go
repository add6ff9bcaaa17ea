// Command web serves the files in the folder $SITE.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	site := os.Getenv("SITE")
	log.Printf("serving %s in region %s", site, os.Getenv("REGION"))
	log.Fatal(http.ListenAndServe(":8080", http.FileServer(http.Dir(site))))
}
