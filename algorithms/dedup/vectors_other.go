//go:build !amd64 || purego

package dedup

func (p *parity) firstNear(parities []parity, list []int32, most int) int {
	return p.firstNearPortable(parities, list, most)
}
