package excerpt

import "testing"

func TestStartCountsCharactersAndNotBytes(t *testing.T) {
	for text, want := range map[string]string{"": "", "ééééé": "ééééé", "éééééé": "éé..."} {
		if got := Start(text, 5); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
