package registrar

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestClusterName(t *testing.T) {
	long := strings.Repeat("n", 251)
	for _, test := range []struct{ cluster, namespace, name, want string }{
		{"domain-c8:1f", "team", "guest", "domain-c8_1f-team-guest"},
		{"c", "t", long, "c-t-" + long},
		{"c", "t", long + "n", "c-t-" + long[:242] + "-334dedac"},
	} {
		if got := ClusterName(test.cluster, test.namespace, test.name); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestClusterNamesFitAndStayApart(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	valid := regexp.MustCompile(`^[a-z0-9._-]{1,255}$`)
	rapid.Check(t, func(t *rapid.T) {
		cluster := rapid.StringMatching(`[a-z0-9:-]{1,60}`).Draw(t, "cluster")
		namespace := rapid.StringMatching(`[a-z0-9-]{1,63}`).Draw(t, "namespace")
		stem := strings.Repeat("n", 252-rapid.IntRange(0, 252).Draw(t, "shortfall"))
		a, b := ClusterName(cluster, namespace, stem+"a"), ClusterName(cluster, namespace, stem+"b")
		if !valid.MatchString(a) || !strings.HasPrefix(a, strings.ReplaceAll(cluster, ":", "_")+"-"+namespace+"-") {
			t.Fatalf("%s is not a name for this account", a)
		}
		if a == b {
			t.Fatalf("names that differ only at the end both give %s", a)
		}
	})
}
