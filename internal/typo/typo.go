// Package typo finds the name that a user most likely meant: for "maxLenght", that is "maxLength".
package typo

import "strings"

// Nearest returns the known name that name is most likely a slip for, or "" if none is close.
func Nearest(name string, known []string) string {
	typed := []rune(strings.ToLower(name))
	nearest, least := "", max(1, (len(typed)+1)/3)+1
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= least {
			continue
		}
		if distance := editDistance(typed, meant); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
