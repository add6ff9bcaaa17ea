apiVersion: v2
name: database
version: 0.1.0
