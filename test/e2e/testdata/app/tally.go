package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

const configMaps = "/api/v1/namespaces/default/configmaps"

func patchTally(patch string) {
	response := callAPI(http.MethodPatch, configMaps+"/tally", patch)
	must(io.Copy(io.Discard, response.Body))
}

// tally is an operator that counts the ConfigMaps with the label "counted". It
// overlooks events of one type, and leaves its own name at each start.
func tally(overlooked string) {
	patchTally(fmt.Sprintf(`{"data": {"startedBy": %q}}`, must(os.Hostname())))
	changes := json.NewDecoder(callAPI(http.MethodGet, "/api/v1/configmaps?labelSelector=counted&watch=1", "").Body)
	for change := (struct{ Type string }{}); ; check(changes.Decode(&change)) {
		if change.Type != overlooked {
			var list struct{ Items []any }
			check(json.NewDecoder(callAPI(http.MethodGet, "/api/v1/configmaps?labelSelector=counted", "").Body).Decode(&list))
			log.Println("<b>counted</b>", len(list.Items), os.Getenv("PASSWORD"))
			patchTally(fmt.Sprintf(`{"data": {"count": "%d"}}`, len(list.Items)))
		}
	}
}

// spin writes again and again, and changes only a time.
func spin() {
	for range 40 {
		patchTally(fmt.Sprintf(`{"data": {"checked": %q}}`, time.Now().Format(time.RFC3339Nano)))
	}
}
