package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"
)

const (
	// doomedStep is the step in which a test that must fail does so. Only it has a short timeout.
	doomedStep    = "doomed"
	doomedTimeout = "2s"
	releasePatch  = `{"metadata":{"finalizers":null}}`
)

// Few names and values, so that writes and checks often meet.
var (
	racingNames  = []string{"a", "b", "c"}
	racingValues = []string{"red", "green", "blue"}
	racingGroups = []string{"left", "right"}
)

// racingTest is a generated Chainsaw test.
type racingTest struct {
	name  string
	fails bool
	files txtar.Archive
}

// generator writes one test as a series of episodes. In each, someone writes while the test goes on.
type generator struct {
	*rand.Rand
	history
	racingTest
	operations []map[string]any
	// episodeStart is the index of the state before the current episode.
	episodeStart int
	// barrier holds only once the current episode's writer has finished.
	barrier modelCheck
	// ownWrite is the last object that an operation wrote.
	ownWrite modelWrite
}

// generateRacingTest depends only on its arguments, so a longer run starts with the tests of a shorter one.
func generateRacingTest(seed uint64, index int, tool string) racingTest {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(index))), history: history{states: []modelState{{}}}}
	g.name, g.fails = fmt.Sprintf("racing-%04d", index), g.oneIn(2)
	g.writeByOperation(nil)
	episodes := []func(){
		g.writeItself, g.writeItself, g.writeByScript, g.writeInBackground,
		g.raceController, g.raceController, g.raceController, g.raceController, g.raceController, g.raceController,
		g.collectGarbage, g.collectGarbage, g.finalize, g.finalize,
	}
	for remaining := g.IntN(3); remaining >= 0; remaining-- {
		g.awaitWriter()
		g.episodeStart = len(g.states) - 1
		pick(g, episodes...)()
		if remaining > 0 || !g.fails {
			g.addCheck(false)
		}
	}
	var steps []any
	if g.fails {
		g.addDoomed()
		last := len(g.operations) - 1
		steps = []any{map[string]any{"name": doomedStep, "try": g.operations[last:]}}
		g.operations = g.operations[:last]
	}
	steps = slices.Insert(steps, 0, any(map[string]any{"name": "race", "try": g.operations}))
	// Nothing is cleaned up, because some finalizers are never removed.
	// The namespace is named, because Chainsaw draws its own from so few names that two tests may share one.
	spec := map[string]any{"skipDelete": true, "namespace": strings.ToLower(tool) + "-" + g.name, "steps": steps}
	test := map[string]any{
		"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": map[string]any{"name": g.name}, "spec": spec,
	}
	g.files.Files = append(g.files.Files, txtar.File{Name: "chainsaw-test.yaml", Data: must(yaml.Marshal(test))})
	return g.racingTest
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// uniqueName is for an object that only one episode writes.
func (g *generator) uniqueName(prefix string) string {
	return fmt.Sprint(prefix, "-", len(g.operations))
}

// add appends an operation, and returns its body.
func (g *generator) add(verb string, body map[string]any) map[string]any {
	g.operations = append(g.operations, map[string]any{verb: body})
	return body
}

// addFile appends an operation that reads its documents from a file.
func (g *generator) addFile(verb string, documents ...map[string]any) map[string]any {
	file := txtar.File{Name: g.uniqueName(verb) + ".yaml"}
	for _, document := range documents {
		file.Data = fmt.Appendf(file.Data, "---\n%s", must(yaml.Marshal(document)))
	}
	g.files.Files = append(g.files.Files, file)
	return g.add(verb, map[string]any{"file": file.Name})
}

// scheduleSet creates the object, or gives it another value and group.
func (g *generator) scheduleSet(name string) modelWrite {
	object, exists := g.final()[name]
	w := modelWrite{Verb: "patch", Name: name, Object: object}
	if !exists {
		w.Verb, w.Object.Held = "create", slices.Contains(racingNames, name) && g.oneIn(5)
	}
	w.Object.Value, w.Object.Group = pick(g, racingValues...), pick(g, racingGroups...)
	g.schedule(w)
	return w
}

// scheduleWrites draws up to limit writes for another writer, who favours what the test wrote last.
func (g *generator) scheduleWrites(limit int) (writes []modelWrite) {
	for range 1 + g.IntN(limit) {
		name := pick(g, racingNames...)
		if slices.Contains(racingNames, g.ownWrite.Name) && g.oneIn(2) {
			name = g.ownWrite.Name
		}
		object, exists := g.final()[name]
		w := modelWrite{Verb: "delete", Name: name}
		if object.Held && g.oneIn(2) {
			w.Verb = "release"
		}
		if exists && g.oneIn(3) {
			g.schedule(w)
		} else {
			w = g.scheduleSet(name)
		}
		writes = append(writes, w)
	}
	return writes
}

// scheduleMarker is a writer's last write, which tells the test that it has finished.
func (g *generator) scheduleMarker() modelWrite {
	w := modelWrite{Verb: "create", Name: g.uniqueName("done"), Object: modelObject{Value: "done", Group: "markers"}}
	g.schedule(w)
	g.barrier = modelCheck{verb: "assert", name: w.Name}
	return w
}

// writeByOperation writes one or two objects. If plan is not nil, the last of them asks the controller to follow it.
func (g *generator) writeByOperation(plan func() racingPlan) {
	verbs := []string{"apply", "create", "patch", "update"}
	var documents []map[string]any
	for _, i := range g.Perm(len(racingNames))[:1+g.IntN(2)] {
		g.ownWrite = g.scheduleSet(racingNames[i])
		documents = append(documents, g.ownWrite.manifest())
		suitable := []string{"apply", "patch", "update"}
		if g.ownWrite.Verb == "create" {
			suitable = []string{"apply", "create"}
		}
		verbs = slices.DeleteFunc(verbs, func(verb string) bool { return !slices.Contains(suitable, verb) })
	}
	g.catchUp()
	if plan != nil {
		plan().attachTo(documents[len(documents)-1])
	}
	g.addFile(pick(g, verbs...), documents...)
}

func (g *generator) newPlan(writes []modelWrite) racingPlan {
	// The delay spreads the writes around the start of the next check. No verdict depends on it.
	return racingPlan{Delay: pick[time.Duration](g, 0, 2, 10, 70) * time.Millisecond, Writes: append(writes, g.scheduleMarker())}
}

// addDelete deletes what a check selects by name or by group.
func (g *generator) addDelete(selection modelCheck) map[string]any {
	ref := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "name": selection.name}
	if selection.name == "" {
		delete(ref, "name")
		ref["labels"] = map[string]any{"group": selection.group}
	}
	return g.add("delete", map[string]any{"ref": ref})
}

// drawDeletion returns a selection, the names that it selects, and whether a finalizer holds one of them.
func (g *generator) drawDeletion() (selection modelCheck, names []string, held bool) {
	selection = pick(g, modelCheck{name: pick(g, racingNames...)}, modelCheck{group: pick(g, racingGroups...)})
	for _, name := range slices.Sorted(maps.Keys(g.final())) {
		if object := g.final()[name]; selection.selects(name, object) {
			names, held = append(names, name), held || object.Held
		}
	}
	return selection, names, held
}

// writeItself is an episode in which the test's own operations overwrite or delete.
func (g *generator) writeItself() {
	g.writeByOperation(nil)
	selection, names, held := g.drawDeletion()
	if held || g.oneIn(3) {
		g.writeByOperation(nil)
		return
	}
	for _, name := range names {
		g.schedule(modelWrite{Verb: "delete", Name: name})
	}
	g.catchUp()
	g.addDelete(selection)
}

func (g *generator) writeByScript() {
	g.add("script", map[string]any{"content": shellCommands(g.scheduleWrites(2))})
	g.catchUp()
}

func (g *generator) writeInBackground() {
	// Chainsaw removes a script's kubeconfig as soon as the script ends.
	const script = `cp "$KUBECONFIG" "$NAMESPACE.%[1]s"; export KUBECONFIG="$NAMESPACE.%[1]s"; (%[2]s) >/dev/null 2>&1 &`
	commands := shellCommands(append(g.scheduleWrites(2), g.scheduleMarker()))
	g.add("script", map[string]any{"content": fmt.Sprintf(script, g.uniqueName("kubeconfig"), commands)})
}

func shellCommands(writes []modelWrite) string {
	const kubectl = `kubectl -n "$NAMESPACE" `
	commands := make([]string, len(writes))
	for i, w := range writes {
		switch w.Verb {
		case "create":
			commands[i] = fmt.Sprintf("echo '%s' | %screate --validate=false -f -", must(json.Marshal(w.manifest())), kubectl)
		case "delete":
			commands[i] = kubectl + "delete --wait=false configmap " + w.Name
		default:
			commands[i] = fmt.Sprintf("%spatch configmap %s --type=merge -p '%s'", kubectl, w.Name, w.patch())
		}
	}
	return strings.Join(commands, " && ")
}

// raceController is an episode in which a controller reacts to the test's write.
func (g *generator) raceController() {
	g.writeByOperation(func() racingPlan { return g.newPlan(g.scheduleWrites(4)) })
}

// finalize is an episode in which a delete waits for a controller, which writes before it lets go.
func (g *generator) finalize() {
	name := g.uniqueName("guarded")
	guarded := modelWrite{Verb: "create", Name: name, Object: modelObject{Value: "red", Group: pick(g, racingGroups...), Held: true}}
	g.schedule(guarded)
	g.schedule(modelWrite{Verb: "delete", Name: name})
	g.catchUp()
	release := modelWrite{Verb: "release", Name: name}
	writes := append(g.scheduleWrites(3), release)
	g.schedule(release)
	plan := g.newPlan(writes)
	plan.AfterDeletion = true
	document := guarded.manifest()
	plan.attachTo(document)
	g.addFile("create", document)
	g.addDelete(modelCheck{name: name})
	g.passed(modelCheck{verb: "error", name: name})
}

// collectGarbage is an episode in which the test deletes an owner, and the garbage collector does the rest.
func (g *generator) collectGarbage() {
	owner, dependent := g.scheduleSet(g.uniqueName("owner")), g.scheduleSet(g.uniqueName("dependent"))
	g.ownWrite = dependent
	g.addFile("create", owner.manifest())["outputs"] = []any{map[string]any{"name": "uid", "value": "(metadata.uid)"}}
	document := dependent.manifest()
	document["metadata"].(map[string]any)["ownerReferences"] = []any{
		map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "name": owner.Name, "uid": "($uid)", "blockOwnerDeletion": true},
	}
	g.addFile("create", document)
	policy := pick(g, "Background", "Background", "Foreground", "Orphan")
	g.addDelete(modelCheck{name: owner.Name})["deletionPropagationPolicy"] = policy
	g.schedule(modelWrite{Verb: "delete", Name: owner.Name})
	g.catchUp()
	if policy == "Orphan" {
		return
	}
	g.schedule(modelWrite{Verb: "delete", Name: dependent.Name})
	g.barrier = modelCheck{verb: "error", name: dependent.Name}
	if policy == "Foreground" {
		g.catchUp()
	}
}

// awaitWriter adds the barrier, if the test does not yet know that the writer has finished.
func (g *generator) awaitWriter() {
	if len(g.possible()) > 1 {
		g.addFile(g.barrier.verb, g.barrier.document())
		g.passed(g.barrier)
	}
}

func (g *generator) drawCheck(verb string) modelCheck {
	c := modelCheck{verb: verb, name: pick(g, racingNames...), value: pick(g, racingValues...)}
	if g.oneIn(2) {
		c.name = g.ownWrite.Name
	}
	if verb == "wait" {
		return c
	}
	switch g.IntN(10) {
	case 0:
		c.value = ""
	case 1:
		c.value, c.byFunction = "", true
	case 2:
		c.value, c.deleting = "", true
	case 3:
		c.name = ""
	case 4:
		c.name, c.value, c.group = "", "", pick(g, racingGroups...)
	case 5, 6:
		c.name, c.group = "", pick(g, racingGroups...)
	}
	return c
}

// findCheck looks for a check that must fail, or must pass. It prefers one that had
// the other result earlier in the episode, since a stale read would get that one wrong.
func (g *generator) findCheck(verb string, doomed bool) (check modelCheck, found bool) {
	isFixed := g.mustPass
	if doomed {
		isFixed = g.mustFail
	}
	// The commonest check of all asks for what the test has just written.
	asWritten := modelCheck{verb: verb, name: g.ownWrite.Name, value: g.ownWrite.Object.Value}
	if verb != "wait" && isFixed(asWritten) && !g.oneIn(3) {
		return asWritten, true
	}
	for range 100 {
		c := g.drawCheck(verb)
		// kubectl's wait gives up on an object that does not exist.
		mayBeAbsent := slices.ContainsFunc(g.possible(), modelCheck{verb: "error", name: c.name}.holds)
		if !isFixed(c) || verb == "wait" && mayBeAbsent {
			continue
		}
		check, found = c, true
		if slices.ContainsFunc(g.states[g.episodeStart:], func(s modelState) bool { return c.holds(s) == doomed }) {
			break
		}
	}
	return check, found
}

// addCheck adds an assert or an error of one or more documents, or a wait, and returns its
// body. With doomed, its last document must fail. It returns nil if it finds no such check.
func (g *generator) addCheck(doomed bool) map[string]any {
	verb := pick(g, "assert", "assert", "assert", "assert", "assert", "assert", "error", "error", "error", "error", "wait")
	if verb != g.barrier.verb && g.oneIn(2) {
		g.awaitWriter()
	}
	var documents []map[string]any
	reached := g.reached
	if len(g.possible()) > 1 && verb == g.barrier.verb && !g.oneIn(3) {
		documents = append(documents, g.barrier.document())
		g.passed(g.barrier)
	}
	if c, found := g.findCheck(verb, false); found && verb != "wait" && g.oneIn(2) {
		documents = append(documents, c.document())
		g.passed(c)
	}
	last, found := g.findCheck(verb, doomed)
	if !found {
		g.reached = reached
		return nil
	}
	if !doomed {
		g.passed(last)
	}
	if verb == "wait" {
		condition := map[string]any{"jsonPath": map[string]any{"path": "{.data.value}", "value": last.value}}
		return g.add(verb, map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "name": last.name, "for": condition})
	}
	return g.addFile(verb, append(documents, last.document())...)
}

// addDoomed adds an operation that fails however long it waits.
func (g *generator) addDoomed() {
	var body map[string]any
	for body == nil {
		if selection, _, held := g.drawDeletion(); held && g.oneIn(3) {
			g.awaitWriter()
			body = g.addDelete(selection)
		} else {
			body = g.addCheck(true)
		}
	}
	body["timeout"] = doomedTimeout
}
