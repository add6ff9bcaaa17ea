package host

import "testing"

type engineCase struct {
	tools     map[string]string
	chosen    string
	available bool
	want      string
}

const startDocker = "docker does not answer (exit status 1); start its daemon or virtual machine, until `docker info` succeeds"

func TestCheckKindEngine(t *testing.T) {
	const off = "--provider kind cannot be used, since "
	type scripts = map[string]string
	for name, c := range map[string]engineCase{
		"none":            {want: off + "no container engine is on the PATH; install Docker or podman"},
		"docker first":    {tools: scripts{"docker": "echo Docker version 28", "podman": ""}, available: true, want: "docker answers"},
		"podman alone":    {tools: scripts{"podman": ""}, available: true, want: "podman answers"},
		"podman chosen":   {tools: scripts{"docker": "", "podman": ""}, chosen: "podman", available: true, want: "podman answers"},
		"finch chosen":    {tools: scripts{"docker": "", "finch": ""}, chosen: "finch", available: true, want: "finch answers"},
		"podman instead":  {tools: scripts{"docker": "exit 1", "podman": ""}, available: true, want: "podman answers"},
		"nerdctl instead": {tools: scripts{"docker": "exit 1", "nerdctl": ""}, available: true, want: "nerdctl answers"},
		"podman as docker": {
			tools:     scripts{"docker": "echo podman version 4.3.1", "podman": ""},
			available: true, want: "podman answers",
		},
		"no daemon": {tools: scripts{"docker": "exit 1"}, want: off + startDocker},
		"neither answers": {
			tools: scripts{"docker": "exit 1", "podman": "exit 2"},
			want:  off + startDocker + "; also, podman does not...",
		},
		"the chosen is silent": {tools: scripts{"docker": "exit 1", "podman": ""}, chosen: "docker", want: off + startDocker},
		"the chosen is missing": {
			tools: scripts{"docker": ""}, chosen: "podman",
			want: off + kindVariable + " names podman, which is not on...",
		},
		"the chosen is unknown": {tools: scripts{"docker": ""}, chosen: "podmn", want: off + kindVariable + ` is "podmn"; unset it...`},
		"no permission": {
			tools: scripts{"docker": "echo permission denied >&2; exit 1"},
			want:  off + "docker does not answer (permission denied); run `sudo usermod -aG docker $USER`, and log in again",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fakeTools(t, c.tools)
			t.Setenv(kindVariable, c.chosen)
			wantResult(t, CheckKindEngine(t.Context()), c.available, c.want)
		})
	}
}

func TestCheckBuilder(t *testing.T) {
	const off, own = `images from "dockerfile" cannot be built, since `, "seatrial builds Dockerfiles itself, since "
	type scripts = map[string]string
	for name, c := range map[string]engineCase{
		"none":                 {want: own + "no container engine is on the PATH; install Docker or podman"},
		"seatrial chosen":      {tools: scripts{"docker": ""}, chosen: "seatrial", want: own + "SEATRIAL_BUILDER says so"},
		"docker first":         {tools: scripts{"docker": "", "podman": ""}, available: true, want: "docker answers"},
		"podman instead":       {tools: scripts{"docker": "exit 1", "podman": ""}, available: true, want: "podman answers"},
		"no daemon":            {tools: scripts{"docker": "exit 1"}, want: own + startDocker},
		"podman is broken":     {tools: scripts{"podman": "exit 125"}, want: own + "podman does not answer..."},
		"nerdctl chosen":       {tools: scripts{"docker": "", "nerdctl": ""}, chosen: "nerdctl", available: true, want: "nerdctl answers"},
		"the chosen is silent": {tools: scripts{"docker": "exit 1", "podman": ""}, chosen: "docker", want: off + startDocker},
		"the chosen is missing": {
			tools: scripts{"docker": ""}, chosen: "nerdctl",
			want: off + "SEATRIAL_BUILDER names nerdctl, which is not...",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fakeTools(t, c.tools)
			t.Setenv(builderVariable, c.chosen)
			wantResult(t, CheckBuilder(t.Context()), c.available, c.want)
		})
	}
}
