package apiaudit

import (
	"net/http"
	"os"
	"strings"

	auditinternal "k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/plugin/pkg/audit/log"
)

// maxRefusalLogSize is needed since an operator may be refused in a loop for as long as its cluster runs.
const maxRefusalLogSize = 16 << 20

// RefusalLog is an audit backend and policy that keeps only the requests that
// authorization or a webhook refused. A policy file cannot select by outcome.
type RefusalLog struct {
	audit.Backend
	file         *os.File
	isSystemUser func(user string) bool
}

// NewRefusalLog writes to a file that is open for appending, and empties it when it grows too large.
func NewRefusalLog(file *os.File, isSystemUser func(user string) bool) *RefusalLog {
	return &RefusalLog{Backend: log.NewBackend(file, log.FormatJson, auditv1.SchemeGroupVersion), file: file, isSystemUser: isSystemUser}
}

// EvaluatePolicyRule asks for the metadata of each finished request, except those of system users.
func (l *RefusalLog) EvaluatePolicyRule(request authorizer.Attributes) audit.RequestAuditConfig {
	if user := request.GetUser(); user == nil || l.isSystemUser(user.GetName()) {
		return audit.RequestAuditConfig{Level: auditinternal.LevelNone}
	}
	return audit.RequestAuditConfig{
		Level:      auditinternal.LevelMetadata,
		OmitStages: []auditinternal.Stage{auditinternal.StageRequestReceived, auditinternal.StageResponseStarted},
	}
}

// ProcessEvents never reports a failure, since a request must not fail for the sake of this log.
func (l *RefusalLog) ProcessEvents(events ...*auditinternal.Event) bool {
	for _, event := range events {
		if !isRefusal(event) {
			continue
		}
		if info, err := l.file.Stat(); err == nil && info.Size() > maxRefusalLogSize {
			_ = l.file.Truncate(0)
		}
		l.Backend.ProcessEvents(event)
	}
	return true
}

func isRefusal(event *auditinternal.Event) bool {
	status := event.ResponseStatus
	// A webhook chooses its own status code, so only the server's message shows that one refused or failed.
	return status != nil && (status.Code == http.StatusForbidden || strings.Contains(status.Message, ` webhook "`))
}
