package controlplane

import (
	"net/http"
	"os"
	"strings"

	auditinternal "k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/plugin/pkg/audit/log"
)

// An operator may be refused in a loop for as long as its cluster runs.
const longestRefusalLog = 16 << 20

// recordRefusals writes the audit events of service accounts' and users' refused
// requests to file, unless the user's flags have set up auditing.
func recordRefusals(config *server.Config, file *os.File) {
	if config.AuditBackend == nil && config.AuditPolicyRuleEvaluator == nil {
		recorder := refusalRecorder{Backend: log.NewBackend(file, log.FormatJson, auditv1.SchemeGroupVersion), file: file}
		config.AuditBackend, config.AuditPolicyRuleEvaluator = recorder, recorder
	}
}

type refusalRecorder struct {
	audit.Backend
	file *os.File
}

func isClustersOwn(user string) bool {
	return user == adminUser || user == kubeletClientUser || strings.HasPrefix(user, "system:") && !strings.HasPrefix(user, serviceaccount.ServiceAccountUsernamePrefix)
}

func (refusalRecorder) EvaluatePolicyRule(request authorizer.Attributes) audit.RequestAuditConfig {
	if user := request.GetUser(); user == nil || isClustersOwn(user.GetName()) {
		return audit.RequestAuditConfig{Level: auditinternal.LevelNone}
	}
	return audit.RequestAuditConfig{
		Level:      auditinternal.LevelMetadata,
		OmitStages: []auditinternal.Stage{auditinternal.StageRequestReceived, auditinternal.StageResponseStarted},
	}
}

func (r refusalRecorder) ProcessEvents(events ...*auditinternal.Event) bool {
	for _, event := range events {
		if status := event.ResponseStatus; status != nil && (status.Code == http.StatusForbidden || strings.Contains(status.Message, ` webhook "`)) {
			if info, err := r.file.Stat(); err == nil && info.Size() > longestRefusalLog {
				_ = r.file.Truncate(0)
			}
			r.Backend.ProcessEvents(event)
		}
	}
	return true
}
