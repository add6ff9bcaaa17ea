package nsx

import (
	"context"
	"net/http"
	"net/url"
)

const (
	controlPlanes    = "/policy/api/v1/infra/sites/default/enforcement-points/default/cluster-control-planes/"
	controlPlaneType = "AntreaClusterControlPlane"
)

// ControlPlane stands for a guest cluster on NSX.
type ControlPlane struct {
	ID          string `json:"id"`
	Revision    int64  `json:"_revision"`
	NodeID      string `json:"node_id,omitempty"`
	Certificate string `json:"certificate"`
	VPCPath     string `json:"vhc_path"`
	Tags        Tags   `json:"tags"`
}

// SearchControlPlanes returns the control planes that match.
func (c *Client) SearchControlPlanes(ctx context.Context, query Query) ([]ControlPlane, error) {
	return search[ControlPlane](ctx, c, policySearch, controlPlaneType, query)
}

// PutControlPlane creates a control plane, or replaces the given revision of it.
func (c *Client) PutControlPlane(ctx context.Context, plane ControlPlane) (stored ControlPlane, err error) {
	body := struct {
		ControlPlane
		ResourceType string `json:"resource_type"`
	}{plane, controlPlaneType}
	err = c.call(ctx, http.MethodPut, controlPlanes+url.PathEscape(plane.ID), body, &stored)
	return stored, err
}

// DeleteControlPlane deletes a control plane, if it exists, with all that the guest reported.
func (c *Client) DeleteControlPlane(ctx context.Context, id string) error {
	return c.remove(ctx, controlPlanes+url.PathEscape(id)+"?cascade=true")
}
