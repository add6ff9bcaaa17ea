package recipe

import (
	"regexp"
	"slices"
	"strings"
)

// changingArguments has the programs that may run, each with the arguments that would make it write, wait or run others.
var changingArguments = map[string]*regexp.Regexp{
	"awk":  regexp.MustCompile(`system|getline|print.*[>|]|^-[fi]`),
	"date": regexp.MustCompile(`^(-s|--set|\d)`),
	"find": regexp.MustCompile(`^-(exec|ok|delete|fprint|fls)`),
	"sed":  regexp.MustCompile(`^(-[a-zA-Z]*[if]|--in-place|--file)|(^|[;{}/|#\n\d$])\s*[gpiI\d]*[wWe](\s|;|$)`),
	"sort": regexp.MustCompile(`^(-[a-zA-Z]*o|--output|--compress)`),
	"tail": regexp.MustCompile(`^(-[a-zA-Z]*[fF]|--follow)`),
	"uniq": regexp.MustCompile(`^[^-]`),

	"basename": nil, "cat": nil, "cut": nil, "dirname": nil, "egrep": nil, "expr": nil, "grep": nil, "head": nil, "id": nil,
	"jq": nil, "ls": nil, "readlink": nil, "realpath": nil, "seq": nil, "tr": nil, "uname": nil, "wc": nil, "which": nil,
}

// onlyReads reports whether a command changes nothing and calls no server.
func onlyReads(c Command) bool {
	// A tool of the repository's own may have a common name.
	if c.Path != c.Program {
		return false
	}
	switch c.Program {
	case "git":
		return gitOnlyReads(c.Args)
	case "go":
		return goOnlyReads(c.Args)
	}
	changing, isListed := changingArguments[c.Program]
	return isListed && (changing == nil || !slices.ContainsFunc(c.Args, changing.MatchString))
}

func goOnlyReads(args []string) bool {
	parsed := parseArguments(args, "f", "C")
	switch parsed.word(0) {
	case "version":
		return true
	case "env":
		return !parsed.has("w", "u")
	case "list":
		return parsed.has("m") && !parsed.has("mod")
	}
	return false
}

func gitOnlyReads(args []string) bool {
	parsed := parseArguments(args, "C", "points-at", "sort")
	if parsed.has("c", "output") {
		return false
	}
	switch parsed.word(0) {
	case "describe", "diff", "log", "ls-files", "rev-list", "rev-parse", "show", "status":
		return true
	case "branch", "tag":
		isListing := func(f flag) bool {
			return slices.Contains([]string{"l", "list", "show-current", "sort"}, f.name) || strings.HasPrefix(f.name, "points-at")
		}
		onlyListingFlags := !slices.ContainsFunc(parsed.flags, func(f flag) bool { return !isListing(f) })
		return onlyListingFlags && (len(parsed.words) == 1 || parsed.has("l", "list"))
	}
	return false
}
