package report

import "testing"

func TestPlanAndMermaid(t *testing.T) {
	steps := []PlanStep{
		{Name: "crds", What: "2 objects"},
		{Name: "operator", What: "a chart", After: []PlanReason{{Name: "crds", Reason: `"needs"`}}},
		{Name: "dns", What: "1 object"},
	}
	if got := Plan(steps); got != "1  crds: 2 objects\n1  dns: 1 object\n2  operator: a chart\n     after crds: \"needs\"\n" {
		t.Errorf("the plan is\n%s", got)
	}
	if got := Mermaid(steps); got != "flowchart TD\n  c0[\"crds\"]\n  c1[\"operator\"]\n  c0 -->|\"#34;needs#34;\"| c1\n  c2[\"dns\"]\n" {
		t.Errorf("the flowchart is\n%s", got)
	}
}
