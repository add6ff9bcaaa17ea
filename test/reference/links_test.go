package reference

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/russross/blackfriday/v2"
)

func TestLinksResolve(t *testing.T) {
	pages, err := fs.Glob(os.DirFS(repository), "*.md")
	for _, folder := range []string{"docs", "examples", "sdk", "test"} {
		if err != nil {
			break
		}
		err = fs.WalkDir(os.DirFS(repository), folder, func(name string, entry fs.DirEntry, err error) error {
			// Such a folder may be a Python environment, with others' pages.
			if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			if filepath.Ext(name) == ".md" {
				pages = append(pages, name)
			}
			return err
		})
	}
	if err != nil || !slices.Contains(pages, "docs/reference/commands.md") {
		t.Fatalf("found %v: %v", pages, err)
	}
	for _, page := range pages {
		for _, link := range brokenLinks(os.DirFS(repository), page) {
			t.Errorf("%s: %s leads nowhere", page, link)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte("# Own\n\n| a |\n| --- |\n| [1](#own) [2](#other) [3](../b.md#flags-of-test-up) [4](../b.md#comment) |\n\n[5](b.md) ![6](c.png) [7](../b.md#twice-1) [8](https://example.com/c.md) `[9](d.md)`\n")},
		"b.md":      {Data: []byte("## Flags of `test`, up\n\n```sh\n# comment\n```\n\n## Twice\n\n## Twice\n")},
	}
	if got, want := brokenLinks(files, "docs/a.md"), []string{"#other", "../b.md#comment", "b.md", "c.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func brokenLinks(files fs.FS, page string) (broken []string) {
	for _, node := range nodes(files, page, blackfriday.Link, blackfriday.Image) {
		link, err := url.Parse(string(node.Destination))
		if err == nil && link.IsAbs() {
			continue
		}
		target := page
		if err == nil && link.Path != "" {
			target = path.Join(path.Dir(page), link.Path)
			_, err = fs.Stat(files, target)
		}
		if err != nil || link.Fragment != "" && !slices.Contains(anchors(files, target), link.Fragment) {
			broken = append(broken, string(node.Destination))
		}
	}
	return broken
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors names the headings as GitHub does.
func anchors(files fs.FS, page string) (all []string) {
	for _, heading := range nodes(files, page, blackfriday.Heading) {
		var text string
		heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
			text += string(node.Literal)
			return blackfriday.GoToNext
		})
		name := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(text), ""), " ", "-")
		anchor := name
		for i := 1; slices.Contains(all, anchor); i++ {
			anchor = fmt.Sprint(name, "-", i)
		}
		all = append(all, anchor)
	}
	return all
}

func nodes(files fs.FS, page string, types ...blackfriday.NodeType) (found []*blackfriday.Node) {
	text, _ := fs.ReadFile(files, page) // a folder has no headings
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.SpaceHeadings))
	parser.Parse(text).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		if entering && slices.Contains(types, node.Type) {
			found = append(found, node)
		}
		return blackfriday.GoToNext
	})
	return found
}
