package control_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/seatrial/seatrial/internal/api/control"
)

// A byte that is sent at once races with the HTTP server's own reading, so there are many streams.
func TestAStreamKeepsItsFirstByte(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, err := control.AcceptStream(w)
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.CopyN(conn, conn, 1)
		_ = conn.Close()
	}))
	defer server.Close()
	for range 2000 {
		stream, err := control.OpenStream(t.Context(), server.Client(), server.URL)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(stream, "ab")
		first, _ := io.ReadAll(io.LimitReader(stream, 1))
		_ = stream.Close()
		if string(first) != "a" {
			t.Fatalf("the first byte is %q", first)
		}
	}
}
