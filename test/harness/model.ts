import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

// A scripted model on loopback that speaks the four wire formats. A step is a reply, `{ shell }`, `{ tool, input }`,
// or a function of the request that gives one. The last step repeats.

export async function scriptedModel(steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await chunksOf(request)).toString();
    const wire = Object.entries(WIRES).find(([path]) => request.url.includes(path))?.[1];
    if (!wire || request.url.includes('count_tokens'))
      return response.setHeader('content-type', 'application/json').end('{}');
    const { tools = [], text } = JSON.parse(body);
    // Titles and summaries are asked for without tools, or with a schema.
    const isTurn = tools.length > 0 && text?.format?.type !== 'json_schema';
    const next = isTurn ? steps[Math.min(requests.push(body), steps.length) - 1] : 'Title';
    const step = typeof next === 'function' ? await next(body) : next;
    response.setHeader('content-type', 'text/event-stream');
    for (const event of wire(step, `call_${requests.length}`, body)) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  });
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

async function chunksOf(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

const callOf = (step, name, key = 'command') =>
  step.shell
    ? [name, { [key]: step.shell, ...(key === 'command' && { description: 'Scripted' }) }]
    : [step.tool, step.input];

const WIRES = {
  '/v1/messages'(step, id, body) {
    const isText = typeof step === 'string';
    const [name, input] = isText ? [] : callOf(step, body.includes('"name":"Bash"') ? 'Bash' : 'bash');
    const usage = { input_tokens: 10, output_tokens: 5 };
    return [
      {
        type: 'message_start',
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage },
      },
      {
        type: 'content_block_start',
        index: 0,
        content_block: isText ? { type: 'text', text: '' } : { type: 'tool_use', id: `toolu_${id}`, name, input: {} },
      },
      {
        type: 'content_block_delta',
        index: 0,
        delta: isText
          ? { type: 'text_delta', text: step }
          : { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: isText ? 'end_turn' : 'tool_use' }, usage },
      { type: 'message_stop' },
    ];
  },
  '/v1/responses'(step, id) {
    const [name, input] = typeof step === 'string' ? [] : callOf(step, 'exec_command', 'cmd');
    const item = name
      ? { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) }
      : {
          type: 'message',
          role: 'assistant',
          id: `msg_${id}`,
          phase: 'final_answer',
          content: [{ type: 'output_text', text: step }],
        };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id } },
    ];
  },
  '/v1/chat/completions'(step, id) {
    const [name, input] = typeof step === 'string' ? [] : callOf(step, 'bash');
    const delta = name
      ? { tool_calls: [{ index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(input) } }] }
      : { content: step };
    const chunk = (choice) => ({ id, object: 'chat.completion.chunk', model: 'm', choices: [{ index: 0, ...choice }] });
    return [
      chunk({ delta: { role: 'assistant', ...delta } }),
      chunk({ delta: {}, finish_reason: name ? 'tool_calls' : 'stop' }),
      '[DONE]',
    ];
  },
  ':streamGenerateContent'(step) {
    const [name, args] = typeof step === 'string' ? [] : callOf(step, 'run_shell_command');
    const content = { role: 'model', parts: [name ? { functionCall: { name, args } } : { text: step }] };
    return [
      {
        candidates: [{ content, finishReason: 'STOP' }],
        usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
      },
    ];
  },
};
