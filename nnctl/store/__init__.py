"""The model file, run folders, search journals and ONNX."""
