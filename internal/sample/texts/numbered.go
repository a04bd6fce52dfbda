package texts

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
)

// HasOwnSpelling is true of the formats whose values a program parses, and may write back in another way.
func HasOwnSpelling(format string) bool {
	return slices.Contains([]string{"byte", "date", "date-time", "duration"}, format)
}

// Numbered returns texts of a format that differ for each n, the most telling first.
func Numbered(format string, n int) []any {
	text := fmt.Sprintf("Text%04d-äß世", n)
	moment := time.Date(2024, time.January, 31, 10, 20, 30, 0, time.UTC).AddDate(0, 0, n)
	switch format {
	case "byte":
		return []any{base64.StdEncoding.EncodeToString([]byte(text + "\xff")), base64.StdEncoding.EncodeToString([]byte{byte(n)})}
	case "date":
		return []any{moment.Format(time.DateOnly)}
	case "date-time":
		return []any{moment.Format(time.RFC3339)}
	case "duration":
		return []any{(time.Duration(n)*time.Second + time.Minute).String()}
	}
	return []any{text, fmt.Sprintf("Text%04d", n), fmt.Sprintf("text%04d", n), fmt.Sprintf("É%d", n), fmt.Sprintf("t%d", n)}
}

// Awkward returns texts of at most that length which show a program that splits, trims or cuts them.
// Those of an object's first fields are longer than a DNS name. The others are shorter, so that etcd still takes it.
func Awkward(n int, maxLength int64) (texts []any) {
	const firstFields, long, short = 1000, 300, 80
	length := int64(short)
	if n < firstFields {
		length = long
	}
	for _, lineEnd := range []string{"\n", ""} {
		letters := []rune(fmt.Sprintf(" Text%04d-äß世, a=b/c:d.%s%s", n, lineEnd, strings.Repeat("x", long)))
		texts = append(texts, string(letters[:max(min(maxLength, length), 0)]))
	}
	return texts
}

// WithOtherDigits returns some values, and each text among them with its first number ending in another digit.
// A duration, a time or a quantity so keeps the spelling that Go gives it.
func WithOtherDigits(values []any) []any {
	all := slices.Clone(values)
	for _, value := range values {
		text, _ := value.(string)
		numbers := Numbers(text)
		for digit := '1'; numbers != nil && digit <= '9'; digit++ {
			end := numbers[0][1]
			all = append(all, text[:end-1]+string(digit)+text[end:])
		}
	}
	return all
}
