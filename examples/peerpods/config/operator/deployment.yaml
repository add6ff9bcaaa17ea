apiVersion: apps/v1
kind: Deployment
metadata:
  name: peerpodconfig-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: peerpodconfig-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peerpodconfig-operator
    spec:
      serviceAccountName: peerpodconfig-operator
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: example.com/peerpods-manager
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: RELATED_IMAGE_CAA
              value: example.com/peerpods-placeholder
            - name: RELATED_IMAGE_WEBHOOK
              value: example.com/peerpods-webhook
          ports:
            - name: probes
              containerPort: 8081
          readinessProbe:
            httpGet:
              port: probes
              path: /readyz
            periodSeconds: 1
          livenessProbe:
            httpGet:
              port: probes
              path: /healthz
            periodSeconds: 1
            failureThreshold: 30
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
