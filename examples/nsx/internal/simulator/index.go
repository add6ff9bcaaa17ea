package simulator

import "time"

// searchLag is how long a write takes to reach the search. A real NSX Manager takes several seconds.
const searchLag = 3 * time.Second

// index is what the search sees: the objects as they were a while ago.
type index struct {
	objects map[string]*Object // by ID
	pending []change           // oldest first
	frozen  map[string]bool    // by account; "" stands for all
}

// change is a write that the index has not taken in yet.
type change struct {
	object  Object
	deleted bool
	at      time.Time
}

// FreezeSearch stops what the search shows of an account, or with "" of all, until RefreshSearch.
func (s *Simulator) FreezeSearch(account string) {
	s.update(func() {
		s.index.catchUp(time.Now())
		s.index.frozen[account] = true
	})
}

// RefreshSearch shows the search an account's objects, or with "" all, as they are now. It ends FreezeSearch.
func (s *Simulator) RefreshSearch(account string) {
	s.update(func() {
		delete(s.index.frozen, account)
		s.index.apply(func(c change) bool { return c.object.belongsTo(account) })
	})
}

func (x *index) record(object Object, deleted bool) {
	x.pending = append(x.pending, change{object: object, deleted: deleted, at: time.Now()})
}

func (x *index) catchUp(now time.Time) {
	x.apply(func(c change) bool {
		return now.Sub(c.at) >= searchLag && !x.frozen[""] && !x.frozen[c.object.DisplayName]
	})
}

func (x *index) apply(due func(change) bool) {
	var waiting []change
	for _, c := range x.pending {
		switch {
		case !due(c):
			waiting = append(waiting, c)
		case c.deleted && c.object.ResourceType != controlPlaneType:
			delete(x.objects, c.object.ID)
		default:
			// The search goes on finding a deleted object of the policy API, with a mark.
			c.object.MarkedForDelete = c.deleted
			x.objects[c.object.ID] = &c.object
		}
	}
	x.pending = waiting
}
