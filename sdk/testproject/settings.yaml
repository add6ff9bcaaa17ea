---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: slow}}
---
# An empty document.
