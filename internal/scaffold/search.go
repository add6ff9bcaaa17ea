package scaffold

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"
)

var (
	moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+?)(/v\d+)?"?\s*$`)
	notInLabel = regexp.MustCompile(`[^a-z0-9]+`)
	// ignoredFolders hold what is not the project's own, or not meant to be used.
	ignoredFolders = []string{"vendor", "node_modules", "third_party", "testdata", "bin"}
)

// walk visits the folders up to some depth, in order. visit says whether to go into one.
func (r *repository) walk(root string, depth int, visit func(dir string) bool) {
	if !r.has(root) || !visit(root) || depth == 0 {
		return
	}
	for _, entry := range r.list(root) {
		if name := entry.Name(); entry.IsDir() && !slices.Contains(ignoredFolders, name) {
			r.walk(path.Join(root, name), depth-1, visit)
		}
	}
}

// list leaves out what is hidden.
func (r *repository) list(dir string) []fs.DirEntry {
	entries, _ := os.ReadDir(r.abs(dir))
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
}

func (r *repository) yamlFiles(dir string) []string {
	var files []string
	for _, entry := range r.list(dir) {
		name := entry.Name()
		isYAML := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
		if !entry.IsDir() && isYAML && !slices.Contains(konfig.RecognizedKustomizationFileNames(), name) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}

func (r *repository) isKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return r.has(path.Join(dir, name)) })
}

func (r *repository) isChart(dir string) bool { return r.has(path.Join(dir, "Chart.yaml")) }

// fields returns nothing for a malformed file, since its fields are only hints.
func (r *repository) fields(name string) map[string]any {
	var fields map[string]any
	_ = yaml.Unmarshal([]byte(r.text(name)), &fields)
	return fields
}

func (r *repository) projectNames() []string {
	var names []string
	if name, _ := r.fields("PROJECT")["projectName"].(string); name != "" {
		names = append(names, label(name))
	}
	if module := moduleLine.FindStringSubmatch(r.text("go.mod")); module != nil {
		names = append(names, label(path.Base(module[1])))
	}
	return append(names, label(filepath.Base(r.dir)))
}

// label makes a name fit for a release, an image and, with a suffix, a namespace.
func label(name string) string {
	const maxLength = 53
	name = strings.TrimLeft(notInLabel.ReplaceAllString(strings.ToLower(name), "-"), "-")
	name = strings.TrimRight(name[:min(len(name), maxLength)], "-")
	if name == "" {
		return "operator"
	}
	return name
}
