package nsx

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

const (
	managerSearch = "/api/v1/search/query"
	policySearch  = "/policy/api/v1/search/query"
)

// Tag labels an object on NSX.
type Tag struct {
	Scope string `json:"scope"`
	Value string `json:"tag"`
}

// Tags are all of one object's tags.
type Tags []Tag

// Get returns the value in a scope, or "".
func (tags Tags) Get(scope string) string {
	for _, tag := range tags {
		if tag.Scope == scope {
			return tag.Value
		}
	}
	return ""
}

// Query narrows a search. NSX matches loosely: it ignores case, and may find a
// tag's scope and its value in different tags. Check what comes back.
type Query struct{ text string }

// Where matches objects whose field has the value.
func Where(field, value string) Query {
	var text strings.Builder
	text.WriteString(field + ":")
	for _, char := range value {
		if strings.ContainsRune(`+-=&|><!(){}[]^"~*?:\/`, char) || unicode.IsSpace(char) {
			text.WriteByte('\\')
		}
		text.WriteRune(char)
	}
	return Query{text.String()}
}

// Tagged matches objects with the tag.
func Tagged(scope, value string) Query {
	return Where("tags.scope", scope).and(Where("tags.tag", value))
}

func (q Query) and(other Query) Query { return Query{q.text + " AND " + other.text} }

// SearchTags returns the tags of each control plane, identity and self-signed certificate that matches.
// NSX's search shows a write only after some seconds, so it can tell where to look, but not what is there.
func (c *Client) SearchTags(ctx context.Context, query Query) ([]Tags, error) {
	type tagged struct {
		Tags Tags `json:"tags"`
	}
	var all []Tags
	for _, search := range []struct {
		path  string
		query Query
	}{
		{policySearch, Where("resource_type", "clustercontrolplane").and(query).and(Where("marked_for_delete", "false"))},
		{managerSearch, Where("resource_type", "principalidentity").and(query)},
		{managerSearch, Where("resource_type", "certificate_self_signed").and(query)},
	} {
		found, err := allPages[tagged](ctx, c, search.path, url.Values{"query": {search.query.text}})
		if err != nil {
			return nil, err
		}
		for _, object := range found {
			all = append(all, object.Tags)
		}
	}
	return all, nil
}

// allPages returns the results of all pages of a search or a list.
func allPages[T any](ctx context.Context, c *Client, path string, parameters url.Values) ([]T, error) {
	parameters.Set("page_size", "1000")
	var all []T
	for {
		var page struct {
			Results []T    `json:"results"`
			Count   int    `json:"result_count"`
			Cursor  string `json:"cursor"`
		}
		if err := c.call(ctx, http.MethodGet, path+"?"+parameters.Encode(), nil, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Results...)
		// The last page may still carry a cursor, and only the first is sure to carry the count.
		if page.Cursor == "" || len(page.Results) == 0 || (page.Count > 0 && len(all) >= page.Count) {
			return all, nil
		}
		if page.Cursor == parameters.Get("cursor") {
			return nil, fmt.Errorf("GET %s: NSX's cursor does not advance", path)
		}
		parameters.Set("cursor", page.Cursor)
	}
}
