package nsx

import (
	"context"
	"net/http"
	"net/url"
)

const (
	controlPlanes    = "/policy/api/v1/infra/sites/default/enforcement-points/default/cluster-control-planes/"
	controlPlaneType = "AntreaClusterControlPlane"

	// FirstRevision is the revision with which to create a control plane.
	FirstRevision = 1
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

// ControlPlane returns a control plane as it is now, or nil if there is none.
func (c *Client) ControlPlane(ctx context.Context, id string) (*ControlPlane, error) {
	var plane struct {
		ControlPlane
		MarkedForDelete bool `json:"marked_for_delete"`
	}
	err := c.call(ctx, http.MethodGet, controlPlanes+url.PathEscape(id), nil, &plane)
	if IsNotFound(err) || plane.MarkedForDelete {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &plane.ControlPlane, nil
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
