package recipe

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
)

var (
	// Every image of a Go program has these.
	providedFiles = regexp.MustCompile(`^/(etc/(ssl|pki|passwd|group)|usr/share/(zoneinfo|ca-certificates)|tmp$)|zoneinfo\.zip$`)
	// ADD unpacks these.
	archiveName = regexp.MustCompile(`\.(tar(\.\w+)?|tgz)$`)
)

// copy follows a COPY or ADD.
func (d *dockerfileReader) copy(s *stage, command instructions.Command, copied instructions.SourcesAndDest, from string) {
	to := destination{path: s.inside(copied.DestPath), isFolder: len(copied.SourcePaths) > 1 || d.isFolderOf(s, copied.DestPath)}
	if s.WorkingDir == "" && !path.IsAbs(copied.DestPath) {
		s.NeedsBaseWorkingDir = true
	}
	for _, content := range copied.SourceContents {
		d.leaveOut(s, command, "writes %s", to.of(content.Path))
	}
	for _, source := range copied.SourcePaths {
		earlier := d.stage(from)
		switch {
		case command.Name() == "ADD" && archiveName.MatchString(source):
			d.leaveOut(s, command, "unpacks %s", source)
		case from == "" && !d.copyFromContext(s, source, to):
			d.leaveOut(s, command, "copies %s, which is not in the repository", source)
		case from == "", providedFiles.MatchString(path.Join("/", source)):
		case earlier == nil || !d.copyFromStage(s, earlier, path.Join("/", source), to):
			d.leaveOut(s, command, "copies %s from %s", source, from)
		}
	}
}

// destination is where a copy goes.
type destination struct {
	path     string
	isFolder bool
}

// of returns where a file ends up.
func (d destination) of(file string) string {
	if d.isFolder {
		return path.Join(d.path, path.Base(file))
	}
	return d.path
}

func (d *dockerfileReader) copyFromContext(s *stage, source string, to destination) bool {
	pattern := path.Join(d.build.context, source)
	// A program that was built earlier may lie there, so builds come before files.
	if s.addPrograms(d.build.outside, pattern, to, !d.isFolder(pattern) || isBinFolder(pattern)) {
		return true
	}
	matches, _ := fs.Glob(os.DirFS(d.root), pattern)
	if len(matches) == 0 {
		return s.addProgramByName(d.build.outside, pattern, to)
	}
	for _, match := range matches {
		d.addFile(s, match, to)
	}
	return true
}

func isBinFolder(name string) bool {
	return slices.Contains([]string{"bin", "dist", "_output", "out"}, strings.Split(name, "/")[0])
}

func (d *dockerfileReader) copyFromStage(s, earlier *stage, pattern string, to destination) bool {
	var programs []GoBuild
	for _, program := range earlier.Programs {
		program.output = program.Path
		programs = append(programs, program.GoBuild)
	}
	found := s.addPrograms(programs, pattern, to, true)
	for _, link := range earlier.Links {
		// With no WORKDIR, the link lies in the working folder of the stage's base, which is likely what is copied.
		if path.Dir(link.Path) == pattern || earlier.WorkingDir == "" && path.Dir(link.Path) == "/" && to.isFolder && !found {
			s.Links = append(s.Links, Link{Path: path.Join(to.path, path.Base(link.Path)), Target: link.Target})
			found = true
		}
	}
	if found {
		return true
	}
	if source := d.sourceOf(earlier, pattern); source != "" && !slices.ContainsFunc(programs, hasName(pattern)) {
		d.addFile(s, source, to)
		return true
	}
	// The builder may have moved the program, or its base may have a working folder.
	return s.addProgramByName(programs, pattern, to)
}

func (d *dockerfileReader) addFile(s *stage, source string, to destination) {
	file := File{Path: to.of(source), Source: source}
	if d.isFolder(source) {
		file.Path = to.path
	}
	if !slices.Contains(s.Files, file) {
		s.Files = append(s.Files, file)
	}
}

// addPrograms adds the builds whose output a pattern names, or with inFolders also lies in the folder that it names.
func (s *stage) addPrograms(builds []GoBuild, pattern string, to destination, inFolders bool) bool {
	found := false
	for _, built := range builds {
		place := ""
		if isMatch, _ := path.Match(pattern, built.output); isMatch {
			place = to.of(built.output)
		} else if rest, isInside := strings.CutPrefix(built.output, pattern+"/"); isInside && inFolders {
			place = path.Join(to.path, rest)
		}
		if place == "" {
			continue
		}
		found = true
		if !slices.ContainsFunc(s.Programs, func(other Program) bool { return other.Path == place }) {
			s.Programs = append(s.Programs, Program{Path: place, GoBuild: built})
		}
	}
	return found
}

func (s *stage) addProgramByName(builds []GoBuild, pattern string, to destination) bool {
	i := slices.IndexFunc(builds, hasName(pattern))
	if i < 0 {
		return false
	}
	s.Programs = append(s.Programs, Program{Path: to.of(builds[i].output), GoBuild: builds[i]})
	return true
}

func hasName(pattern string) func(GoBuild) bool {
	return func(built GoBuild) bool {
		isMatch, _ := path.Match(path.Base(pattern), path.Base(built.output))
		return isMatch && path.Base(pattern) != "*"
	}
}
