package edit

func (s *step) respell(target *subject) {
	count := 0
	for node := range target.Root.All() {
		if literal, _ := node.Ambiguity(); literal != "" {
			node.Respell()
			count++
		}
	}
	if count > 0 {
		s.did(site{object: target.Object}, "%s respelt", counted(count, "scalar"))
	}
}
