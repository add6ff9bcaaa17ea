package scaffold

import (
	"path"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

const kuttlDepth = 8

// kuttlTests returns the folders that a Chainsaw suite would refuse as KUTTL's.
func (r *repository) kuttlTests() []string {
	var folders []string
	r.walk(".", kuttlDepth, func(dir string) bool {
		if slices.ContainsFunc(spec.Defaults().TestFiles(), func(name string) bool { return r.has(path.Join(dir, name)) }) {
			return dir == "."
		}
		if r.has(path.Join(dir, spec.KUTTLConfigFile)) || spec.Defaults().NeedsKUTTL(r.abs(dir)) != nil {
			folders = append(folders, dir)
		}
		return true
	})
	return folders
}

// kuttlSuites returns a command for each of KUTTL's configuration files, or else for each folder of its tests.
func (r *repository) kuttlSuites() []goSuite {
	var configs, folders []string
	for _, dir := range r.kuttlTests() {
		if file := path.Join(dir, spec.KUTTLConfigFile); r.has(file) {
			configs = append(configs, file)
		} else if !slices.Contains(folders, path.Dir(dir)) {
			folders = append(folders, path.Dir(dir))
		}
	}
	names, flag := folders, ""
	if len(configs) > 0 {
		names, flag = configs, "--config "
	}
	var suites []goSuite
	for _, name := range names {
		r.warn(input.Position{}, "the KUTTL suite of %s is commented out, since it needs KUTTL and may start a cluster of its own", name)
		suites = append(suites, goSuite{
			Name: "kuttl",
			Run:  "kubectl kuttl test " + flag + shellescape.Quote(name),
			Skip: "it needs KUTTL, which must not start a cluster of its own",
		})
	}
	return suites
}
