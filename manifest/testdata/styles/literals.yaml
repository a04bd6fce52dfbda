apiVersion: v1
kind: Thing
clip: | # beside
    text
      indented
    # no comment

  # a comment
strip: |-
  text

  more
other: 1
      # deep

keep: |+
  text


nested:
    - >
      folded
      text

        indented
      end
    - |2-
         explicit
    - name: |
      after: >+

    - short
empty: |
end: |
  text
