package evidence

import (
	"cmp"
	"context"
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

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secretwatch"
)

// marker tells our folders from the user's.
const marker = ".seatrial"

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)

// Clear removes what an earlier run saved in dir, and nothing else.
func Clear(dir string) error {
	entries, _ := os.ReadDir(dir)
	var errs []error
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(dir, entry.Name(), marker)); err == nil && entry.IsDir() {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())), removeIfEmpty(dir))
		}
	}
	return errors.Join(errs...)
}

func removeIfEmpty(dir string) error {
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.Remove(dir)
}

func (c *Collector) save(test event.Result, s *snapshot) (string, error) {
	folder, err := c.makeFolder(test.Name)
	if err != nil {
		return "", err
	}
	objects, err := c.objectsAsYAML(s.objects)
	errs := []error{err, os.WriteFile(filepath.Join(folder, marker), nil, 0o666), c.write(folder, "objects.yaml", objects), c.write(folder, "events.txt", eventTable(s.events))}
	for kind, pods := range map[string][]loggedPod{"pods": s.pods, "components": s.components} {
		for _, pod := range pods {
			for suffix, logs := range map[string]map[string]string{".log": pod.logs, ".previous.log": pod.previousLogs} {
				for container, text := range logs {
					errs = append(errs, c.write(folder, filepath.Join(kind, pod.Namespace, pod.Name, container+suffix), text))
				}
			}
		}
	}
	return folder, errors.Join(errs...)
}

// AfterFailedTest adds a finished test's failures and output to its folder.
func (c *Collector) AfterFailedTest(ctx context.Context, result event.Result) {
	if result.Evidence == "" {
		return
	}
	secretwatch.Sync(ctx, c.Client, c.Secrets)
	var text strings.Builder
	for _, failure := range result.Failures {
		fmt.Fprintf(&text, "%s   %s   %s\n%s\n", result.Name, failure.Step, input.Position{File: failure.File, Line: failure.Line}, failure.Message)
		for _, cause := range failure.Causes {
			fmt.Fprintf(&text, "likely cause: %s\n", cause)
		}
	}
	if err := errors.Join(c.write(result.Evidence, "failure.txt", text.String()), c.write(result.Evidence, "output.txt", result.Output)); err != nil {
		c.Emit(event.Warning{Text: fmt.Sprintf("cannot save the output of %s: %v", result.Name, err)})
	}
}

func (c *Collector) makeFolder(test string) (string, error) {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return "", err
	}
	name := cmp.Or(strings.Trim(fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(test, "-")), "-."), "test")
	for folder, n := name, 2; ; folder, n = fmt.Sprintf("%s-%d", name, n), n+1 {
		if err := os.Mkdir(filepath.Join(c.Dir, folder), 0o777); !errors.Is(err, fs.ErrExist) {
			return filepath.Join(c.Dir, folder), err
		}
	}
}

// write leaves out an empty file.
func (c *Collector) write(folder, name, text string) error {
	if text == "" {
		return nil
	}
	file := filepath.Join(folder, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(c.Secrets.Mask(text)), 0o666))
}

func (c *Collector) objectsAsYAML(objects []*unstructured.Unstructured) (string, error) {
	for _, object := range objects {
		c.Secrets.Learn(object.Object) // It may be of another cluster.
	}
	var text strings.Builder
	for _, object := range objects {
		masked := c.Secrets.MaskValue(object.Object).(map[string]any)
		unstructured.RemoveNestedField(masked, "metadata", "managedFields")
		encoded, err := yaml.Marshal(masked)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "---\n%s", encoded)
	}
	return text.String(), nil
}

func eventTable(events []corev1.Event) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range events {
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\n", lastSeen(e).UTC().Format(time.RFC3339), e.Type, subjectOf(e), e.Reason, strings.TrimSpace(e.Message))
	}
	_ = columns.Flush()
	return text.String()
}

func subjectOf(e corev1.Event) string {
	return e.InvolvedObject.Kind + " " + path.Join(e.InvolvedObject.Namespace, e.InvolvedObject.Name)
}
