package versionstamp

import (
	"testing"

	client "k8s.io/client-go/pkg/version"
	server "k8s.io/component-base/version"
)

func TestKubernetesReportsTheVersion(t *testing.T) {
	if err := Set("v1.37.2"); err != nil {
		t.Fatal(err)
	}
	if got := server.Get(); got.GitVersion != "v1.37.2" || got.Major != "1" || got.Minor != "37" || got.GitCommit != "" {
		t.Errorf("the server reports %#v", got)
	}
	if got := client.Get(); got.GitVersion != "v1.37.2" || got.GitCommit != "" {
		t.Errorf("the client reports %#v", got)
	}
	if err := Set("unknown"); err == nil {
		t.Error("a binary without its build information gives no error")
	}
}
