// Package e2e is the command suite of seatrial.yaml. It needs the variables that seatrial sets.
package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestHomePage(t *testing.T) {
	expectWelcome(t, "http://web.shop.svc/")                      // the Service's own name
	expectWelcome(t, "http://web.example.test/")                  // a name in hosts
	expectWelcome(t, "http://shop.apps.test/")                    // an Ingress
	expectWelcome(t, "http://"+os.Getenv("SEATRIAL_FORWARD_WEB")) // the port-forward
}

func expectWelcome(t *testing.T, url string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "Welcome") {
		t.Errorf("%s answered %s: %s", url, response.Status, page)
	}
}
