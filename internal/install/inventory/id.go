package inventory

import "strings"

// ID tells one install from the others on a cluster. Its String names the install's record.
type ID struct {
	// Project stands for the path of the project's folder.
	Project string
	// Machine is set on a cluster that several machines may use. Earlier releases did not set it.
	Machine string
	// Run is set as well if the install is to end with its command.
	Run string
}

func (id ID) String() string {
	return strings.TrimRight(id.Project+"-"+id.Machine+"-"+id.Run, "-")
}

// ParseID is the inverse of String for the installs of one project. It reports false for any other name.
func ParseID(project, name string) (ID, bool) {
	if name == project {
		return ID{Project: project}, true
	}
	rest, found := strings.CutPrefix(name, project+"-")
	machine, run, _ := strings.Cut(rest, "-")
	return ID{Project: project, Machine: machine, Run: run}, found
}
