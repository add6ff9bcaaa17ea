package apiaudit

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditinternal "k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

func TestTheRefusalLogKeepsOnlyRefusals(t *testing.T) {
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "refusals.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	// It starts out too large, and so is emptied first.
	if err := file.Truncate(maxRefusalLogSize + 1); err != nil {
		t.Fatal(err)
	}
	log := NewRefusalLog(file, isSystemUser)
	log.ProcessEvents(
		&auditinternal.Event{Verb: "forbidden", ResponseStatus: &metav1.Status{Code: 403}},
		&auditinternal.Event{Verb: "allowed", ResponseStatus: &metav1.Status{Code: 200}},
		&auditinternal.Event{Verb: "invalid", ResponseStatus: &metav1.Status{Code: 400}},
		&auditinternal.Event{Verb: "unanswered"},
		&auditinternal.Event{Verb: "webhook", ResponseStatus: &metav1.Status{Code: 400, Message: `admission webhook "a.example" denied`}},
	)
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	verbs := strings.Join(regexp.MustCompile(`"verb":"\w+"`).FindAllString(string(text), -1), " ")
	if verbs != `"verb":"forbidden" "verb":"webhook"` || len(text) > maxRefusalLogSize {
		t.Errorf("the log has %d bytes, with %s", len(text), verbs)
	}

	// No level above Metadata is asked for, so no Secret's data can be logged.
	if level := log.EvaluatePolicyRule(authorizer.AttributesRecord{User: operator}).Level; level != auditinternal.LevelMetadata {
		t.Errorf("the operator is audited at the level %s", level)
	}
	if level := log.EvaluatePolicyRule(authorizer.AttributesRecord{User: systemUser}).Level; level != auditinternal.LevelNone {
		t.Errorf("a system user is audited at the level %s", level)
	}
}
