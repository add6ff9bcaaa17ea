package helm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
)

func TestAliasesInAChartAreBounded(t *testing.T) {
	const refusal = "aliases expand to more than the limit"
	long := strings.Repeat("x", 100_000)
	bomb := "a: &a " + long + "\nb:\n" + strings.Repeat("- *a\n", 1000)
	for _, c := range []struct{ file, text, want string }{
		{"templates/a.yaml", bomb, "chart/templates/a.yaml:642:3: " + refusal},
		{"templates/a.yaml", "a: &{{ .Chart.Name }} " + long + "\nb:\n{{- range until 1000 }}\n- *chart\n{{- end }}", refusal},
		{"values.yaml", bomb, "values.yaml:642:3: " + refusal},
		{"crds/a.yaml", bomb, "chart/crds/a.yaml:642:3: " + refusal},
		{"charts/sub/values.yaml", bomb, "sub/values.yaml:642:3: " + refusal},
		{"charts/sub/templates/a.yaml", bomb, "chart/charts/sub/templates/a.yaml:642:3: " + refusal},
		{"templates/a.yaml", strings.Repeat("- a\n", 1_000_001), "a.yaml:1000001: the file has more than"},
		{"templates/a.yaml", "kind: A\na: &a x\nb: *a", "<nil>"},
	} {
		files := map[string]string{c.file: c.text, "charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}"}
		if _, err := loadChart(t, config.Helm{}, files); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %.20q gives %.200v, want %s", c.file, c.text, err, c.want)
		}
	}
}
