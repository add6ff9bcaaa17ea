package helm

import (
	"context"
	"encoding/json"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// readValues merges the layers of values, of which later ones win, and then applies "set".
func (c *Chart) readValues(ctx context.Context) error {
	merged := map[string]any{}
	for _, layer := range c.settings.Values {
		documents, err := c.readLayer(ctx, layer)
		if err != nil {
			return err
		}
		for _, values := range documents {
			merged = loader.MergeMaps(merged, values)
		}
	}
	// Through JSON, since templates expect each number of a file as a float.
	encoded, _ := json.Marshal(merged)
	c.values = map[string]any{}
	_ = json.Unmarshal(encoded, &c.values)
	for _, setting := range c.settings.Set {
		parse := strvals.ParseInto
		if setting.Text {
			parse = strvals.ParseLiteralInto
		}
		if parse(setting.Assignment, c.values) != nil {
			const advice = "write this as for Helm's --set, such as image.tag=v1, with no key beneath one that is not a mapping"
			return input.Errorf(setting.At, advice)
		}
	}
	return nil
}

// readLayer returns inline values, or those of each document in a file.
func (c *Chart) readLayer(ctx context.Context, layer config.Values) ([]map[string]any, error) {
	if layer.File.Name == "" {
		return []map[string]any{layer.Inline}, nil
	}
	documents, err := c.fetcher.Documents(ctx, layer.File)
	if err != nil {
		return nil, err
	}
	var all []map[string]any
	for _, document := range documents {
		if !document.IsMapping() {
			return nil, input.Errorf(document.Position(), "values must be a mapping")
		}
		var values map[string]any
		if err := document.Decode(&values); err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	return all, nil
}
