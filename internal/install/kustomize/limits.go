package kustomize

import (
	"errors"

	"github.com/seatrial/seatrial/internal/project/input"
)

// checkInlinePatches applies the limits of a file to the YAML that a kustomization holds as text.
func checkInlinePatches(document input.Node) error {
	if !IsKustomization(document.File) {
		return nil
	}
	for _, key := range []string{"patches", "patchesJson6902", "patchesStrategicMerge", "transformers", "generators", "validators"} {
		list, _ := document.Get(key)
		for _, item := range list.Items() {
			if patch, found := item.Get("patch"); found {
				item = patch
			}
			text, _ := item.Text()
			err := input.Reader{ForKustomize: true}.CheckLimits("", []byte(text))
			if mistake, isInput := errors.AsType[*input.Error](err); isInput {
				return input.Errorf(item.Position(), "in this text, %s", mistake.Message)
			}
		}
	}
	return nil
}
