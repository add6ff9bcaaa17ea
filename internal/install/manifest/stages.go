package manifest

// Stage says when an object is applied, among those of its component.
type Stage int

// The stages, in order.
const (
	// Definitions are namespaces and CRDs.
	Definitions Stage = iota
	// Prerequisites are what workloads may need in order to start.
	Prerequisites
	// Workloads run pods.
	Workloads
	// Extensions make the API server call the workloads: webhook configurations and APIServices.
	Extensions
	// Dependents are custom resources that can be accepted only once the workloads answer.
	Dependents
)

// Stages holds a component's objects by their stage.
type Stages map[Stage][]Object

// Split sorts a component's objects into stages.
func Split(objects []Object) Stages {
	stages := Stages{}
	for _, object := range objects {
		stage := object.Stage(objects)
		stages[stage] = append(stages[stage], object)
	}
	return stages
}

// Stage returns the stage of an object, given all the objects of its component.
func (o Object) Stage(all []Object) Stage {
	switch {
	case o.Is(Namespace, CRD):
		return Definitions
	case o.Is(MutatingWebhooks, ValidatingWebhooks, APIService):
		return Extensions
	case o.HasPods() || o.Is(templateKinds...):
		return Workloads
	case o.IsBuiltIn() || o.Group() == CertManagerGroup:
		return Prerequisites
	case o.DefinedBy(all) && !o.interceptedBy(all):
		return Prerequisites
	}
	return Dependents
}

func (o Object) interceptedBy(objects []Object) bool {
	for _, other := range objects {
		for _, hook := range other.Webhooks() {
			if hook.Intercepts(o) {
				return true
			}
		}
	}
	return false
}
