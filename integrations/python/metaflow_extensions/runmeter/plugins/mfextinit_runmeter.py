STEP_DECORATORS_DESC = [("runmeter_task", ".task.TaskRecorder")]
