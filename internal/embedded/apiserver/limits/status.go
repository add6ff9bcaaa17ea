package limits

import (
	"encoding/json"
	"net/http"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// ServeStatus returns next, with the store's status at journal.StorePath. It belongs behind the server's filters.
func (l *Limiter) ServeStatus(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.URL.Path != journal.StorePath {
			next.ServeHTTP(out, in)
			return
		}
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(l.objects.currentStatus())
	})
}
