package nsx

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/util/version"
)

// Version returns NSX's release, such as 4.1.3.0.0.22224312.
func (c *Client) Version(ctx context.Context) (*version.Version, error) {
	var node struct {
		ProductVersion string `json:"product_version"`
	}
	if err := c.call(ctx, http.MethodGet, "/api/v1/node/version", nil, &node); err != nil {
		return nil, err
	}
	release, err := version.ParseGeneric(node.ProductVersion)
	if err != nil {
		return nil, fmt.Errorf("reading NSX's version: %w", err)
	}
	return release, nil
}
