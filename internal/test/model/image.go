package model

import (
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// Migrating runs a program like [Alone], except that now and then it moves house: it is captured,
// and goes on in a heap of the next configuration, which maps the image or copies it. The
// configurations must have one width of reference.
func Migrating(t heaptest.T, configs []tenure.Config, seed uint64, bursts int) {
	t.Helper()
	p := &program{rand: rand.New(rand.NewPCG(seed, 0)), alone: true, largeBytes: mb}
	var moving *removal
	for _, cfg := range configs {
		var h *heaptest.Heap
		mapped := moving != nil && !p.chance(4)
		h, p.stepper = heaptest.Stepped(t, cfg, func(cfg tenure.Config) *heaptest.Heap {
			if mapped {
				return heaptest.OpenImage(t, cfg, moving.image)
			}
			return heaptest.Open(t, cfg)
		})
		h.Run(func(m *tenure.Mutator) {
			p.species, p.references, p.registers, p.weakRoots = speciesOf(h), nil, nil, nil
			typed := len(p.species)
			p.start(m, 2*mb)
			p.addHandles()
			if moving != nil {
				p.arrive(moving, typed, mapped)
			}
			for range bursts {
				p.burst(func(...any) {})
			}
			moving = p.leave()
		})
		p.stepper.Release()
	}
	_ = moving.image.Close()
}

// A removal is a program between two heaps. The root of its image holds the queue, the registers,
// and an object of each layout.
type removal struct {
	image                      *tenure.Image
	registers                  []*twin
	species, references, owned []*species
	builtin                    []tenure.LayoutID // the layouts of references, from ephemerons up
	queued                     map[int64]*twin
	captured                   []*twin
}

type luggage = tenure.Array[tenure.ValueField]

func (r *removal) allSpecies() []*species { return slices.Concat(r.species, r.references, r.owned) }

func (p *program) leave() *removal {
	p.audit()
	// What only a mapped image has kept will be gone, and the twins could not tell when.
	p.immortal = nil
	m, mayLive := p.m, p.mayLive()
	r := &removal{species: p.species, references: p.references, queued: p.queued}
	r.owned = slices.DeleteFunc(p.owned, func(s *species) bool { return !mayLive[s.owner] })
	for o := range mayLive {
		r.captured = append(r.captured, o)
	}
	root := tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, 1+len(p.registers)+len(r.allSpecies())+int(tenure.Phantom)+1))
	packed := 0
	pack := func(obj tenure.Ref) {
		root.Get().At(packed).Set(m, tenure.ValueOf(obj))
		packed++
	}
	pack(tenure.RefOf(p.queue.Get(m)))
	for _, register := range p.registers {
		pack(register.get())
		r.registers = append(r.registers, register.twin)
	}
	for _, s := range r.allSpecies() {
		if slices.Contains(r.references, s) {
			pack(s.layout.NewReference(m, nil, p.queue.Get(m)))
		} else {
			pack(s.create(m, 0))
		}
	}
	for strength := range tenure.Phantom + 1 {
		var ref tenure.Ref
		if strength == 0 {
			ref = tenure.RefOf(tenure.NewEphemeron(m, p.queue.Get(m), tenure.Value{}, nil))
		} else {
			ref = tenure.RefOf(tenure.NewReference[tenure.Object](m, strength, nil, p.queue.Get(m)))
		}
		r.builtin = append(r.builtin, m.LayoutID(ref))
		pack(ref)
	}
	r.image = must(tenure.Capture(m, root.Get()))
	must(0, r.image.Verify())
	return r
}

// arrive takes up the twins of a removal in a new heap, for which the program has just started.
func (p *program) arrive(r *removal, typed int, mapped bool) {
	m, unpacked := p.m, 0
	var root *luggage
	if mapped {
		root = must(tenure.ImageRoot[luggage](m))
	} else {
		root = must(tenure.LoadImage[luggage](m, r.image))
	}
	_ = r.image.Close()
	unpack := func() tenure.Ref {
		unpacked++
		return root.At(unpacked - 1).Get().Ref()
	}
	p.queue.Set(m, (*tenure.Queue)(unsafe.Pointer(unpack())))
	for i, o := range r.registers {
		p.registers[i].twin = o
		p.registers[i].set(unpack())
	}
	for i, s := range r.allSpecies() {
		if specimen, owner := unpack(), s.owner; i < typed {
			*s = *p.species[i]
		} else {
			*s = *speciesOfLayout(m.DynamicLayoutOf(specimen), s.name, s.fields, s.kind)
			s.owner = owner
		}
	}
	ids := map[tenure.LayoutID]tenure.LayoutID{}
	for _, id := range r.builtin {
		ids[id] = m.LayoutID(unpack())
	}
	for _, o := range r.queued {
		if o.species.layout == nil {
			o.species.id = ids[o.species.id]
		}
	}
	p.species, p.references, p.owned, p.queued = r.species, r.references, r.owned, r.queued
	p.strangers = 0
	if mapped {
		p.immortal, p.strangers = r.captured, 1+unpacked
	}
	p.check(true)
}
