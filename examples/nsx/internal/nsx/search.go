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

// search returns the results of all pages.
func search[T any](ctx context.Context, c *Client, path, resourceType string, query Query) ([]T, error) {
	parameters := url.Values{"query": {Where("resource_type", resourceType).and(query).text}, "page_size": {"1000"}}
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
