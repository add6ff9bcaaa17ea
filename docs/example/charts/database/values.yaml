image:
  tag: "16"
