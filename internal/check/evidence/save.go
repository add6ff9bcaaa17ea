package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
)

// marker is a file in each folder that seatrial made, so that Clear spares the user's.
const marker = ".seatrial"

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)

// Clear removes what an earlier run saved in dir, and dir itself if that was all.
func Clear(dir string) error {
	entries, _ := os.ReadDir(dir) // A folder that is missing or unreadable has nothing to remove.
	removed := 0
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if _, err := os.Lstat(filepath.Join(folder, marker)); err != nil || !entry.IsDir() {
			continue
		}
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		removed++
	}
	if removed == 0 || removed < len(entries) {
		return nil
	}
	return os.Remove(dir)
}

// saveSnapshot returns the folder that it made. It writes all the files that it can, even if one fails.
func (c *collector) saveSnapshot(testName string, s *snapshot) (string, error) {
	folder, err := c.makeFolder(testName)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, marker), nil, 0o666); err != nil {
		return folder, err
	}
	objects, encodeErr := c.objectsAsYAML(s.objects)
	files := map[string]string{"objects.yaml": objects, "events.txt": eventTable(s.events)}
	addLogFiles(files, "pods", s.pods)
	addLogFiles(files, "components", s.components)
	return folder, errors.Join(encodeErr, c.writeFiles(folder, files))
}

func addLogFiles(files map[string]string, subfolder string, pods []loggedPod) {
	for _, pod := range pods {
		dir := filepath.Join(subfolder, pod.Namespace, pod.Name)
		for container, text := range pod.logs {
			files[filepath.Join(dir, container+".log")] = text
		}
		for container, text := range pod.previousLogs {
			files[filepath.Join(dir, container+".previous.log")] = text
		}
	}
}

func (c *collector) saveResult(result event.Result) error {
	var text strings.Builder
	for _, failure := range result.Failures {
		at := input.Position{File: failure.File, Line: failure.Line}
		fmt.Fprintf(&text, "%s   %s   %s\n%s\n", result.Name, failure.Step, at, failure.Message)
		for _, cause := range failure.Causes {
			fmt.Fprintf(&text, "likely cause: %s\n", cause)
		}
	}
	return c.writeFiles(result.Evidence, map[string]string{"failure.txt": text.String(), "output.txt": result.Output})
}

// makeFolder names a new folder after the test, and numbers it if that name is taken.
func (c *collector) makeFolder(testName string) (string, error) {
	if err := os.MkdirAll(c.dir, 0o777); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(testName, "-"))
	base := filepath.Join(c.dir, cmp.Or(strings.Trim(name, "-."), "test"))
	folder := base
	for n := 2; ; n++ {
		if err := os.Mkdir(folder, 0o777); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
		folder = fmt.Sprintf("%s-%d", base, n)
	}
}

// writeFiles masks secrets in the texts, and leaves out those that are empty.
func (c *collector) writeFiles(folder string, files map[string]string) error {
	var errs []error
	for name, text := range files {
		if text != "" {
			errs = append(errs, writeFile(filepath.Join(folder, name), c.run.Secrets.Mask(text)))
		}
	}
	return errors.Join(errs...)
}

func writeFile(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o666)
}

// objectsAsYAML does not go by way of JSON, as sigs.k8s.io/yaml does, which then rejects the control characters that JSON allows.
func (c *collector) objectsAsYAML(objects []kube.Stored) (string, error) {
	for _, object := range objects {
		c.run.Secrets.Learn(object.Object) // It may come from another cluster, whose Secrets are not watched.
	}
	var text strings.Builder
	var errs []error
	for _, object := range objects {
		masked := c.run.Secrets.MaskValue(object.Object).(map[string]any)
		unstructured.RemoveNestedField(masked, "metadata", "managedFields")
		encoded, err := yaml.Marshal(masked)
		errs = append(errs, err)
		fmt.Fprintf(&text, "---\n%s", encoded)
	}
	return text.String(), errors.Join(errs...)
}

func eventTable(events []corev1.Event) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range events {
		when := lastSeen(e).UTC().Format(time.RFC3339)
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\n", when, e.Type, subjectOf(e), e.Reason, strings.TrimSpace(e.Message))
	}
	_ = columns.Flush()
	return text.String()
}

func subjectOf(e corev1.Event) string {
	return e.InvolvedObject.Kind + " " + path.Join(e.InvolvedObject.Namespace, e.InvolvedObject.Name)
}
