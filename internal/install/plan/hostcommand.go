package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/project/input"
)

// hostObjects give an identity to a command whose component has no Deployment. Like `make run`, it may do anything.
const hostObjects = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: "NAME", namespace: "NAMESPACE"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "seatrial:host:NAME"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: "NAME", namespace: "NAMESPACE"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "NAME", namespace: "NAMESPACE"}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: "NAME"}}
  template:
    metadata: {labels: {app.kubernetes.io/name: "NAME"}}
    spec:
      serviceAccountName: "NAME"
      containers: [{name: host, image: IMAGE, imagePullPolicy: Never}]
`

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// placeHostCommand finds the Deployment in whose place the component's command runs, and adds one if there is none.
func (c *Component) placeHostCommand() error {
	if c.Host == nil {
		return nil
	}
	if c.NeedsClusterToRender() {
		return input.Errorf(c.Host.At, "the chart's Deployments are not known without a cluster; use `seatrial run --instead-of`")
	}
	isOther := func(object manifest.Object) bool { return !object.Is(manifest.Deployment) }
	deployments := slices.DeleteFunc(c.AllObjects(), isOther)
	if len(deployments) == 0 && c.Host.InsteadOf == "" {
		return c.addHostObjects()
	}
	var names []string
	for _, deployment := range deployments {
		name := c.RefTo(deployment).Namespace + "/" + deployment.GetName()
		if c.Host.InsteadOf == name || c.Host.InsteadOf == deployment.GetName() || c.Host.InsteadOf == "" && len(deployments) == 1 {
			c.OnHost = deployment
			return nil
		}
		names = append(names, name)
	}
	return input.Errorf(c.Host.At, `name one of the component's Deployments, as in "host: {run: …, insteadOf: NAME}"; it has %s`,
		cmp.Or(strings.Join(names, ", "), "none"))
}

func (c *Component) addHostObjects() error {
	name := cmp.Or(strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(c.Name), "-"), "-"), "host")
	text := strings.NewReplacer("NAMESPACE", cmp.Or(c.Namespace, metav1.NamespaceDefault), "NAME", name, "IMAGE", imageset.HostName)
	documents, err := input.ParseYAML("", []byte(text.Replace(hostObjects)))
	if err != nil {
		return err
	}
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return err
		}
		fields, _ := value.(map[string]any)
		c.OnHost = manifest.Object{Unstructured: &unstructured.Unstructured{Object: fields}, At: c.Host.At}
		c.Objects = append(c.Objects, c.OnHost)
	}
	return nil
}
