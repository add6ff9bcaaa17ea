package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxPageSize = 1000

var (
	// A term is FIELD:VALUE, with a backslash before each of Lucene's operators in the value.
	termSyntax = regexp.MustCompile(`^(resource_type|id|name|marked_for_delete|tags\.scope|tags\.tag):` +
		`((?:\\.|[^-+=&|><!(){}\[\]^"~*?:\\/\s])+)$`)
	escapedChar = regexp.MustCompile(`\\(.)`)
)

// parseQuery reads terms joined by AND, and returns their values by field.
func parseQuery(query string) (map[string]string, error) {
	terms := map[string]string{}
	for term := range strings.SplitSeq(query, " AND ") {
		parts := termSyntax.FindStringSubmatch(term)
		if parts == nil {
			return nil, fmt.Errorf("cannot parse the search term %q", term)
		}
		terms[parts[1]] = escapedChar.ReplaceAllString(parts[2], "$1")
	}
	return terms, nil
}

// matches is as loose as a search index: it ignores case, and takes each term by itself.
func (o *Object) matches(terms map[string]string) bool {
	for field, value := range terms {
		var found bool
		switch field {
		case "resource_type":
			found = strings.EqualFold(o.searchType(), value)
		case "marked_for_delete":
			found = strconv.FormatBool(o.MarkedForDelete) == value
		case "id":
			found = strings.EqualFold(o.ID, value)
		case "name":
			found = strings.EqualFold(o.Name, value)
		case "tags.scope":
			found = slices.ContainsFunc(o.Tags, func(tag Tag) bool { return strings.EqualFold(tag.Scope, value) })
		case "tags.tag":
			found = slices.ContainsFunc(o.Tags, func(tag Tag) bool { return strings.EqualFold(tag.Tag, value) })
		}
		if !found {
			return false
		}
	}
	return true
}

// searchType is the resource_type to search for. For a control plane, that is its base type.
func (o *Object) searchType() string {
	if o.ResourceType == controlPlaneType {
		return "ClusterControlPlane"
	}
	return o.ResourceType
}

func (s *Simulator) searchAmong(resourceTypes ...string) func(*call) reply {
	return func(c *call) reply {
		terms, err := parseQuery(c.URL.Query().Get("query"))
		if err != nil {
			return refuse(http.StatusBadRequest, err.Error())
		}
		s.index.catchUp(time.Now())
		return s.page(c, list(s.index.objects, func(o *Object) bool {
			return slices.Contains(resourceTypes, o.ResourceType) && o.matches(terms)
		}))
	}
}

// page answers with the part of found that the call asks for.
func (s *Simulator) page(c *call, found []Object) reply {
	parameters := c.URL.Query()
	size, err := strconv.Atoi(cmp.Or(parameters.Get("page_size"), strconv.Itoa(maxPageSize)))
	if err != nil || size < 1 || size > maxPageSize {
		return refuse(http.StatusBadRequest, "page_size must be from 1 to 1000")
	}
	if s.settings.PageSize > 0 {
		size = min(size, s.settings.PageSize)
	}
	start, err := strconv.Atoi(cmp.Or(parameters.Get("cursor"), "0"))
	if err != nil || start < 0 {
		return refuse(http.StatusBadRequest, "The cursor is not one of ours")
	}
	start = min(start, len(found))
	end := min(start+size, len(found))
	return reply{status: http.StatusOK, body: map[string]any{
		"results": found[start:end], "result_count": len(found), "cursor": strconv.Itoa(end),
	}}
}
