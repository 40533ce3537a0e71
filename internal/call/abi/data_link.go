package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/quarantine"
)

// A Link is a pointer that Go has set, and its target. It holds neither alive, and native code may free either.
type Link struct {
	data                     *Data
	holder                   Instance // that the pointer is a component of; zero for a variable
	box                      Box
	target                   unsafe.Pointer
	holderWatch, targetWatch *quarantine.Watch
}

// Link follows the pointer d, which has just been given that target.
func (d *Data) Link(base Base, target Instance) (_ *Link, err error) {
	k := &Link{data: d, target: pointerTo(target.Address)}
	if k.holder, err = d.parent(base, &k.box); err != nil {
		return nil, err
	}
	if err := d.memory.rebind(d.library, true); err != nil {
		return nil, err
	}
	if k.targetWatch = quarantine.Start(k.target); k.holder.Address != 0 {
		k.holderWatch = quarantine.Start(pointerTo(k.holder.Address))
	}
	if own := uintptr(unsafe.Pointer(&k.box)); k.holder.Box != 0 && k.holder.Box != own {
		// The object's box may not last, so a component that needs one is not followed.
		if k.holder.Box = 0; d.last().Of.Abstract {
			k.data = nil
		}
	}
	return k, nil
}

// TargetFreed reports whether native code has freed the target.
func (k *Link) TargetFreed() bool { return k.targetWatch.Freed() }

// holds reports whether the pointer still exists, and points to its target.
func (k *Link) holds() bool {
	if k.data == nil || k.holderWatch != nil && k.holderWatch.Freed() {
		return false
	}
	p, err := k.data.take(len(k.data.steps)-1, k.holder, nil, new(Box))
	return err == nil && p.Address == k.target
}

// Break nullifies the pointer, if it still points to its target.
func (k *Link) Break() {
	if k.holds() {
		_ = k.data.last().run(nullifyAction, k.holder, 0, new(Box), new(query)) // holds has just had the lock
	}
}

func (k *Link) key() leaseKey { return leaseKey{k.data, pointerTo(k.holder.Address)} }

// replace frees the target that Go gave the same pointer before, if that is where it has just pointed.
func (k *Link) replace(pointedTo unsafe.Pointer) {
	if k.data == nil {
		return
	}
	m := k.data.memory
	m.mu.Lock()
	old := m.targets[k.key()]
	if m.targets[k.key()] = k; k.target == nil {
		delete(m.targets, k.key())
	}
	m.mu.Unlock()
	if old != nil && old.target == pointedTo {
		old.freeTarget()
	}
}

// FreeWithHolder precedes the end of the object that the pointer is in, and what it returns follows that. If the
// pointer still has its target, and the object's finaliser does not free that, the target is freed then.
func (k *Link) FreeWithHolder() (after func()) {
	if k.data == nil {
		return nil
	}
	m := k.data.memory
	m.mu.Lock()
	if m.targets[k.key()] == k {
		delete(m.targets, k.key())
	}
	m.mu.Unlock()
	if k.TargetFreed() || !k.holds() {
		return nil
	}
	return func() { k.freeTarget() }
}

func (k *Link) freeTarget() {
	if !k.TargetFreed() {
		quarantine.Free(k.target)
		k.data.memory.afterCall()
	}
}
