apiVersion: flawed.example.com/v1
kind: Broker
metadata:
  name: sample
spec:
  replicas: 1
  logLevel: info
  metrics: true
  resources:
    memory: 16Mi
  settings:
    compression: gzip
    retention: 24h
  topics: [invoices, orders]
